#pragma once

#include "gresly/read/hardware/listing.hpp"
#include "support/gpus.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace gresly {

using testing::ElementsAre;

inline std::vector<Listing> listings_in(std::string_view text, std::string_view command = "") {
    SourceSet sources;
    return read_listings({sources, sources.add("listing", std::string(text))}, command);
}

inline Listing only_listing(std::string_view text, std::string_view command = "") {
    const std::vector<Listing> listings = listings_in(text, command);
    EXPECT_EQ(listings.size(), 1U);
    return listings.empty() ? Listing() : listings.front();
}

inline std::vector<std::string> gpus_in(std::string_view text, std::string_view command = "") {
    return gpu_lines(only_listing(text, command).machine.gpus.or_empty());
}

}  // namespace gresly
