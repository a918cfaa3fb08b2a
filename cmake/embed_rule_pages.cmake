# Run with -DPAGES=folder -DOUTPUT=file: writes the source that defines rule_pages().
file(GLOB pages ${PAGES}/*.md)
list(TRANSFORM pages REPLACE "\\.md$" "")
list(SORT pages)
set(entries "")
foreach(page IN LISTS pages)
  cmake_path(GET page FILENAME rule)
  file(READ ${page}.md text)
  string(APPEND entries "        RulePage{\"${rule}\", R\"page(${text})page\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"gresly/report/rule_pages.hpp\"

#include <array>

std::span<const gresly::RulePage> gresly::rule_pages() {
    static constexpr std::array pages{
${entries}    };
    return pages;
}
")
