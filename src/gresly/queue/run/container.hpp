#pragma once

#include "gresly/model/request.hpp"
#include "gresly/queue/process/spawn.hpp"
#include "gresly/queue/store/folder.hpp"

namespace gresly {

/// Whether enroot is installed, and this is an option of pyxis that the queue passes on to it.
bool enroot_takes(const GivenOption& option, SlurmCommand command);

/// Makes the tasks start in the container of --container-image, as under pyxis. An image is fetched and unpacked once.
Result<> enter_container(const Request& request, const QueueFolder& folder, std::vector<ProcessStart>& tasks);

}  // namespace gresly
