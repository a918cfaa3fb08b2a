#pragma once

#include "gresly/model/accounting.hpp"

#include <map>
#include <string>

namespace gresly {

/// Joins what sacctmgr and the controller each show of a QOS, an association or a user.
class AccountMerger {
public:
    void add(AccountListing listing);
    /// The database may serve several clusters. If this one's name is empty, it is taken to be the first.
    AccountListing finish(std::string_view cluster) &&;

private:
    AccountListing merged_;
    std::vector<Association> associations_;
    std::map<std::string, std::size_t> qos_;
    std::map<std::string, std::size_t> users_;
};

}  // namespace gresly
