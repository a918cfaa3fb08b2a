#pragma once

#include "gresly/base/mail.hpp"
#include "gresly/base/source.hpp"
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// Whether the first lines are a mail's headers. Apple Mail puts a count of bytes before them.
bool starts_like_mail(std::string_view head);

struct LoadedMail {
    /// The texts of all its mails, with the file's own line numbers as far as the encoding keeps lines.
    Source text;
    std::vector<MailPart> attachments;
};

/// Whether the text is a mail that cannot be read as it stands, or the quoted-printable body of one.
bool is_encoded_mail(std::string_view text);

Result<LoadedMail> load_mail(const Source& saved);

}  // namespace gresly
