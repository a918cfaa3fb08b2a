#pragma once

#include "gresly/base/result.hpp"
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

struct MailPart {
    /// An attachment's. Empty for the text of a mail.
    std::string name;
    /// Decoded, and for text in UTF-8.
    std::string bytes;
    bool is_html = false;
    /// Lines that end in a blank go on in the next (RFC 3676), and that blank may be only a mark.
    bool is_flowed = false;
    bool deletes_blanks = false;
    /// Where its encoded form starts in the mail.
    std::size_t offset = 0;
    enum class Encoding : std::uint8_t { plain, quoted_printable, other };
    Encoding encoding = Encoding::plain;
};

/// The texts and attachments of one mail or of an mbox file, through GMime. Of alternatives it takes the plainest.
Result<std::vector<MailPart>> read_mail(std::string_view bytes);

}  // namespace gresly
