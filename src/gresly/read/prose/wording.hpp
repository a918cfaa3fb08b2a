#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// What can be told from English prose by its small words.
namespace gresly {

/// Whether a line is made of words in the way that a sentence is, and a command or a setting is not.
bool reads_as_sentence(std::string_view line);

/// Whether a person speaks in it: "I", "our", "thanks". Programs write sentences too.
bool is_personal(std::string_view line);

std::vector<std::string_view> split_sentences(std::string_view paragraph);

enum class Claim : std::uint8_t { none, works, fails };

/// What a sentence says of the thing that it introduces. Where it says both, the later counts.
Claim claim_of(std::string_view sentence);

/// What the rest of a command's line says of it: "<-- works", "# fails".
Claim claim_of_remark(std::string_view rest_of_line);

/// Whether a sentence proposes, supposes or denies something, so that what it quotes is not in use.
bool is_hypothetical(std::string_view sentence);

/// Whether it announces only a part of a file: "the relevant lines of".
bool announces_excerpt(std::string_view sentence);

/// The last file name in a text: "gres.conf" in "here is /etc/slurm/gres.conf:". Empty if it has none.
std::string_view last_file_name(std::string_view text);

}  // namespace gresly
