#include "gresly/read/config/read.hpp"
#include "gresly/read/config/values.hpp"

namespace gresly {

CgroupConf read_cgroup_conf(const ConfigInput& input) {
    CgroupConf conf;
    ConfigParser parser(conf, KeyScope::cgroup_conf, input);
    parser.run([](const Record&) {});
    const Setting* const setting = conf.find("ConstrainDevices");
    if (const auto is_on = setting == nullptr ? std::nullopt : parse_config_boolean(setting->value)) {
        conf.constrain_devices = {*is_on, setting->value_at};
    }
    return conf;
}

}  // namespace gresly
