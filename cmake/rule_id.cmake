# With PAGES=folder and OUTPUT=file: writes the header that defines RuleId, an enumerator for each page.
file(GLOB names RELATIVE ${PAGES} ${PAGES}/*.md)
list(TRANSFORM names REPLACE "\\.md$" "")
list(SORT names)
list(TRANSFORM names REPLACE "-" "_")
list(JOIN names ",\n    " enumerators)
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "#pragma once

#include <cstdint>

namespace gresly {

enum class RuleId : std::uint8_t {
    ${enumerators},
};

}  // namespace gresly
")
