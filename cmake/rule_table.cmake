# Run with -DPAGES=folder -DOUTPUT=file: writes the source that defines all_rules(), in the order of RuleId.
file(GLOB names RELATIVE ${PAGES} ${PAGES}/*.md)
list(TRANSFORM names REPLACE "\\.md$" "")
list(SORT names)
set(rows "")
foreach(name IN LISTS names)
  file(READ ${PAGES}/${name}.md text)
  string(REPLACE "-" "_" id ${name})
  set(kind "{}")
  if(text MATCHES "\nKind: \\[([a-z-]+)\\]")
    string(REPLACE "-" "_" kind RuleId::${CMAKE_MATCH_1})
  endif()
  string(APPEND rows "        Rule{RuleId::${id}, \"${name}\", ${kind}, R\"page(${text})page\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"gresly/catalogue/rules.hpp\"

#include <array>

std::span<const gresly::Rule> gresly::all_rules() {
    static constexpr std::array rules{
${rows}    };
    return rules;
}
")
