#pragma once

#include "gresly/base/result.hpp"
#include "gresly/base/source.hpp"
#include "gresly/read/front_ends/data.hpp"

#include <string_view>
#include <vector>

// Literal values in Python and Ruby, read as text. Whatever would have to be run is left as a hole.
namespace gresly {

/// The arguments of each call of a function or method, as a map whose `at` is the function's name. An argument that
/// names a variable has that variable's value, if it is assigned once and nothing else may change it.
Result<std::vector<Datum>> python_calls(SourceView source, std::string_view function);

/// The list that `text`, a view into the source, starts with. Inside a logged string its quotes are escaped once more.
Result<Datum> read_list_literal(SourceView source, std::string_view text);

}  // namespace gresly
