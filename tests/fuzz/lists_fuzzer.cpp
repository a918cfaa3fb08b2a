#include "fuzzing.hpp"

#include "gresly/base/encoding.hpp"
#include "gresly/base/hostlist.hpp"
#include "gresly/base/indexes.hpp"
#include "gresly/base/wording.hpp"

#include <cstdlib>

void gresly::fuzz(const std::string& text) {
    const auto names = expand_hostlist(text);
    if (names && expand_hostlist(compress_hostlist(*names)).value() != *names) {
        std::abort();
    }
    const auto indexes = parse_indexes(text);
    if (indexes && parse_indexes(format_indexes(*indexes)) != indexes) {
        std::abort();
    }
    const std::string shown = printable(decode_utf16(text).value_or(text));
    if (printable(shown) != shown) {
        std::abort();
    }
}
