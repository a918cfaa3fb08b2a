#pragma once

#include "gresly/base/result.hpp"
#include <string>

namespace gresly {

/// A library that few runs need, and that would slow every start if it were linked. It is never unloaded.
class SharedLibrary {
public:
    static Result<SharedLibrary> open(const std::string& name);

    /// The function must be in every version that has the library's name.
    template <typename Function> [[nodiscard]] Function* function(const char* name) const {
        return reinterpret_cast<Function*>(address_of(name));
    }

private:
    explicit SharedLibrary(void* handle) : handle_(handle) {}
    [[nodiscard]] void* address_of(const char* name) const;

    void* handle_;
};

}  // namespace gresly
