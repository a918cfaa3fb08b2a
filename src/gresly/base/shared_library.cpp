#include "gresly/base/shared_library.hpp"

#include <dlfcn.h>

namespace gresly {

Result<SharedLibrary> SharedLibrary::open(const std::string& name) {
    void* const handle = ::dlopen(name.c_str(), RTLD_LAZY);
    if (handle == nullptr) {
        return fail("reading it takes the library {}, which is not installed", name);
    }
    return SharedLibrary(handle);
}

void* SharedLibrary::address_of(const char* name) const {
    return ::dlsym(handle_, name);
}

}  // namespace gresly
