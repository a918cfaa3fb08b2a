#pragma once

#include "gresly/base/source.hpp"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// Which reader a document is for. The reader tells its own formats apart.
enum class DocumentKind : std::uint8_t {
    unrecognised,
    /// These three also stand for the files that they include.
    slurm_conf,
    gres_conf,
    cgroup_conf,
    /// topology.conf or topology.yaml.
    topology,
    /// hardware.json, nvidia-smi, rocm-smi, lscpu, hwloc, lspci, `ls /dev`, `slurmd -C` and the like.
    hardware,
    /// scontrol, sinfo, squeue and sacct.
    slurm_output,
    /// Of slurmd or slurmctld, and `slurmd -G`.
    daemon_log,
    /// What a job or any other command printed.
    output,
    /// A batch script, or a shell script that one calls.
    script,
    /// One command line, as it was typed.
    command,
    /// Open OnDemand, Dask or submitit.
    front_end,
    /// Source code of the job's program, or its launcher's settings.
    program,
    /// A Dockerfile or an Apptainer definition.
    container,
    /// A systemd unit, a PAM file, a package log or a listing of files.
    system,
    /// What a person wrote around the rest.
    prose,
    /// Jinja, Helm and the like, from which a configuration or a script is made.
    template_file,
};

enum class Extent : std::uint8_t {
    whole,
    /// What it lacks is unknown.
    excerpt,
    /// The host has no such file. The source is the empty marker.
    absent,
};

/// One file or command output: a whole source, or a part that was cut out of a paste.
struct Document {
    SourceId source = SourceId::none;
    DocumentKind kind = DocumentKind::unrecognised;
    /// Its path below the evidence folder or the host's folder ("conf.d/nodes.conf"), or the name that a
    /// paste gives it. Empty if nothing names it.
    std::string name;
    /// Whose copy or output it is. Empty: it holds for every host.
    std::string host;
    Extent extent = Extent::whole;
    /// It went through a terminal, a mail or a forum, so its bytes and layout may not be the file's.
    bool pasted = false;
    /// The command line that printed it, if that is known.
    Span command;
    /// Documents that describe different clusters have different scenes.
    int scene = 0;
    /// It is no evidence, and its text was not kept.
    bool is_data = false;
    /// `collect` has taken secrets out of it.
    bool lacks_secrets = false;
};

/// A file that was not read, and why.
struct Skipped {
    std::string path;
    std::string reason;
    bool is_binary = false;
};

/// Everything that was loaded for one run. A copy shares the text, so that a fix can be tried on it.
struct Inputs {
    std::shared_ptr<SourceSet> sources = std::make_shared<SourceSet>();
    std::vector<Document> documents;
    std::vector<Skipped> skipped;
    /// Whose job a typed command is, and the one job of Slurm's listings that is asked about. Empty: not said.
    std::string user;
    std::string job;
    /// By source, where `document_of` looks first.
    std::vector<std::uint32_t> places;

    [[nodiscard]] SourceView view(const Document& document) const { return {*sources, document.source}; }
    /// The document that holds a span, or null.
    [[nodiscard]] const Document* document_of(Span span) const;
    /// Makes `document_of` quick for the documents as they now stand.
    void index_documents();
};

/// The kind as the JSON report names it.
std::string_view name_of(DocumentKind kind);

}  // namespace gresly
