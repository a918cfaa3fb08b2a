#include "gresly/base/text.hpp"
#include "gresly/read/config/read.hpp"
#include "gresly/read/config/values.hpp"

namespace gresly {

CgroupConf read_cgroup_conf(const ConfigInput& input) {
    CgroupConf conf;
    ConfigParser parser(conf, KeyScope::cgroup_conf, input);
    parser.run([](const Record&) {});
    for (const Setting& setting : conf.settings) {
        if (!starts_with_ignoring_case(setting.key, "Constrain")) {
            continue;
        }
        const std::optional<bool> is_on = parse_config_boolean(setting.value);
        if (!is_on) {
            parser.add_bad_value(KeyScope::cgroup_conf, setting);
        } else if (equal_ignoring_case(setting.key, "ConstrainDevices")) {
            conf.constrain_devices = {*is_on, setting.value_at};
        }
    }
    return conf;
}

}  // namespace gresly
