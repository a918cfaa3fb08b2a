#pragma once

#include "gresly/queue/store/database.hpp"

namespace gresly {

/// Makes the tables of a new database, or brings an older one's up to date. Fails on one from a newer gresly.
Result<> prepare_schema(Database& database);

}  // namespace gresly
