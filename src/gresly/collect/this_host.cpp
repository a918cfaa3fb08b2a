#include "gresly/collect/this_host.hpp"

#include "gresly/base/process.hpp"
#include "gresly/base/text.hpp"
#include "gresly/collect/live_slurm.hpp"
#include "gresly/collect/load.hpp"
#include "gresly/evidence/config.hpp"
#include "gresly/evidence/documents.hpp"
#include "gresly/evidence/slurm_state.hpp"
#include "gresly/host/detect.hpp"

#include <algorithm>
#include <filesystem>

namespace gresly {
namespace {

/// A folder that this user may not enter hides its files, and they are not absent.
bool may_exist(const std::filesystem::path& path) {
    std::error_code error;
    return std::filesystem::exists(path, error) || error;
}

/// A Slurm that was built with a prefix reads the etc below that.
std::string slurm_conf_beside_commands() {
    std::error_code error;
    const std::filesystem::path scontrol = std::filesystem::canonical(slurm_program("scontrol"), error);
    const std::filesystem::path prefix = scontrol.parent_path().parent_path();
    return error || prefix == "/usr" || prefix == "/" ? "" : (prefix / "etc/slurm.conf").string();
}

class HostLoader {
public:
    HostLoader(Inputs& inputs, const ThisHostOptions& options)
        : inputs_(inputs), options_(options), cache_(options.root + "/run/slurm/conf") {}

    ThisHost load() && {
        // slurmd tells its node's name to the programs that it runs.
        host_.name = environment_variable("SLURMD_NODENAME");
        host_.name = host_.name.empty() ? this_host_name() : host_.name;
        add_controller_view(inputs_, host_.name, options_.controller);
        add_configuration();
        Inputs recognised = inputs_;
        recognise_documents(recognised);
        const ConfigEvidence config = gather_config(recognised, {});
        const SlurmConf& conf = *config.on_host(host_.name).slurm;
        const bool is_localhost = conf.node("localhost") != nullptr && !is_node_of(conf);
        if (options_.with_logs) {
            add_log("slurmd", conf.find("SlurmdLogFile"), is_localhost || is_node_of(conf));
            add_kernel_log();
            add_log("slurmctld", conf.find("SlurmctldLogFile"),
                    conf.controller == "localhost" ||
                        conf.controller.substr(0, conf.controller.find('.')) == host_.name);
        }
        if (is_localhost) {
            rename_to("localhost");
        }
        return std::move(host_);
    }

private:
    [[nodiscard]] bool is_node_of(const SlurmConf& conf) const {
        const auto has_host = [&](const NodeLine& line) { return std::ranges::count(line.hostnames, host_.name) > 0; };
        return conf.node(host_.name) != nullptr || std::ranges::any_of(conf.nodes, has_host);
    }

    void rename_to(const std::string& name) {
        for (Document& document : inputs_.documents) {
            document.host = document.host == host_.name ? name : document.host;
        }
        host_.name = name;
    }

    [[nodiscard]] std::string find_slurm_conf() {
        const std::string named = environment_variable("SLURM_CONF");
        if (!named.empty() && !may_exist(named)) {
            inputs_.skipped.push_back({named, "SLURM_CONF names it, and there is no such file"});
        }
        Inputs settings = inputs_;
        std::erase_if(settings.documents, [](const Document& each) { return each.name != "scontrol-config.txt"; });
        const SlurmState controller = gather_slurm_state(settings);
        const Located<std::string>* const controllers = controller.settings.find("SLURM_CONF");
        for (const std::string& path :
             {named, slurm_conf_beside_commands(), options_.root + "/etc/slurm/slurm.conf",
              options_.root + "/etc/slurm-llnl/slurm.conf",
              controllers == nullptr ? "" : options_.root + controllers->value, (cache_ / "slurm.conf").string()}) {
            if (!path.empty() && may_exist(path)) {
                return path;
            }
        }
        return "";
    }

    void add_configuration() {
        host_.slurm_conf = find_slurm_conf();
        if (host_.slurm_conf.empty()) {
            return;
        }
        std::error_code error;
        const std::filesystem::path folder = std::filesystem::path(host_.slurm_conf).parent_path();
        host_.reads_cache = std::filesystem::equivalent(folder, cache_, error);
        add_file(host_.slurm_conf, "slurm.conf", DocumentKind::slurm_conf);
        // A configless slurmd reads what it fetched, whatever the commands find first.
        const std::filesystem::path of_slurmd = may_exist(cache_ / "gres.conf") ? cache_ : folder;
        host_.reads_cache = host_.reads_cache || of_slurmd == cache_;
        add_file(of_slurmd / "gres.conf", "gres.conf", DocumentKind::gres_conf);
        add_file(of_slurmd / "cgroup.conf", "cgroup.conf", DocumentKind::cgroup_conf);
    }

    void add_file(const std::string& path, const std::string& name, DocumentKind kind) {
        Document document{.kind = kind, .name = name, .host = host_.name};
        if (!may_exist(path)) {
            document.source = inputs_.sources->add(path, "");
            document.extent = Extent::absent;
            inputs_.documents.push_back(std::move(document));
        } else if (const Result<> loaded = load_file(inputs_, path, document, MissingInclude::absent); !loaded) {
            inputs_.skipped.push_back({path, loaded.error().message});
        }
    }

    void add_log(const std::string& daemon, const Setting* file, bool runs_here) {
        if (!runs_here) {
            return;
        }
        const Document log{.kind = DocumentKind::daemon_log, .name = daemon + ".log", .host = host_.name};
        if (file != nullptr) {
            const std::string path = replace_all(replace_all(file->value, "%n", host_.name), "%h", this_host_name());
            if (const Result<> loaded = load_file(inputs_, path, log, MissingInclude::unknown); !loaded) {
                inputs_.skipped.push_back({path, loaded.error().message});
            }
            return;
        }
        ProgramResult journal =
            run_program({{"journalctl", "-q", "-b", "-n", "5000", "-u", daemon}}, options_.controller.timeout);
        if (journal.succeeded() && !journal.output.empty()) {
            add_command_output(inputs_, "journalctl -u " + daemon, std::move(journal.output), log);
        } else {
            inputs_.skipped.push_back(
                {"the log of " + daemon, "slurm.conf names no file, and the journal shows this user nothing"});
        }
    }

    /// The lines of the GPU drivers.
    void add_kernel_log() {
        if (!may_exist(options_.root + "/proc/driver/nvidia/gpus") && !may_exist(options_.root + "/dev/kfd")) {
            return;
        }
        const ProgramResult log = run_program({{"dmesg"}}, options_.controller.timeout);
        std::string kept;
        for (const std::string_view line : split_lines(log.output)) {
            if (contains(line, "NVRM") || contains(line, "amdgpu")) {
                kept.append(line).append("\n");
            }
        }
        if (!log.succeeded()) {
            inputs_.skipped.push_back({"the kernel's log", why_it_failed(log, options_.controller.timeout)});
        } else if (!kept.empty()) {
            add_command_output(inputs_, "dmesg", std::move(kept),
                               {.kind = DocumentKind::output, .name = "dmesg.txt", .host = host_.name});
        }
    }

    Inputs& inputs_;
    const ThisHostOptions& options_;
    std::filesystem::path cache_;
    ThisHost host_;
};

}  // namespace

ThisHost add_this_host(Inputs& inputs, const ThisHostOptions& options) {
    return HostLoader(inputs, options).load();
}

}  // namespace gresly
