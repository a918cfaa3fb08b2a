"""The three core faults of jobs keep their answer under other names, counts and orders, and go once fixed."""
import itertools
import json
import tempfile
import unittest

from harness import gresly_json, write_files


def diagnosed(files):
    """The errors and warnings, and the unexplained messages."""
    with tempfile.TemporaryDirectory() as folder:
        write_files(folder, files)
        report = gresly_json("check", ".", cwd=folder)
    return [f for f in report["findings"] if f["severity"] != "note"], report["unexplained"]


def line_of(files, finding):
    at = finding["at"][0]
    return files[at["file"]].split("\n")[at["line"] - 1]


def with_edits(files, findings):
    files = dict(files)
    edits = [edit for finding in findings for edit in finding["fix"]["edits"]]
    for edit in sorted(edits, key=lambda edit: (edit["line"], edit["column"]), reverse=True):
        lines = files[edit["file"]].splitlines(keepends=True)
        start = len("".join(lines[:edit["line"] - 1])) + edit["column"] - 1
        text = files[edit["file"]]
        assert text[start:].startswith(edit["old"])
        files[edit["file"]] = text[:start] + edit["new"] + text[start + len(edit["old"]):]
    return files


class CoreFault(unittest.TestCase):
    def assert_found_and_cured(self, files, symptom_file, kinds, first_line):
        """Returns the findings. The symptom is from before the fix, so it is left out afterwards."""
        found, unexplained = diagnosed(files)
        self.assertEqual(([f.get("kind", f["rule"]) for f in found], unexplained), (kinds, []))
        self.assertIn(first_line, line_of(files, found[0]))
        self.assertEqual([at["file"] for at in found[0]["explains"]], [symptom_file])
        fixed = with_edits(files, found)
        del fixed[symptom_file]
        self.assertEqual(diagnosed(fixed), ([], []))
        return found


class StalePortal(CoreFault):
    @staticmethod
    def cluster(controller, portal, nodes, gres, log_name, options):
        def conf(gres_types, declared):
            return (f"ClusterName=c\nSlurmctldHost={controller}\nSelectType=select/cons_tres\n{gres_types}"
                    f"SlurmctldParameters=enable_configless\nNodeName={nodes} CPUs=16{declared}\n"
                    f"PartitionName=accel Nodes={nodes} Default=YES\n")

        command = ", ".join(json.dumps(word) for word in ["sbatch", *options, "--parsable"])
        return {f"hosts/{controller}/slurm.conf": conf("GresTypes=gpu\n", f" Gres={gres}"),
                f"hosts/{controller}/gres.conf": "AutoDetect=nvml\n",
                f"hosts/{portal}/slurm.conf": conf("", ""),
                f"hosts/{portal}/{log_name}":
                    f'App 7 output: [2024-01-09 09:00:01 +0000 ]  INFO "execve = [{{}}, {command}]"\n'
                    'App 7 output: [2024-01-09 09:00:01 +0000 ] ERROR "ERROR: OodCore::JobAdapterError - '
                    'sbatch: error: Invalid generic resource (gres) specification"\n'}

    def test_the_portals_copy_is_blamed(self):
        for controller, portal, nodes, gres, log_name, options in (
                ("mgmt", "web", "a[1-3]", "gpu:2", "error.log", ["--gres=gpu:1", "-p", "accel"]),
                ("zz-ctl", "aa-ood", "viz7", "gpu:a40:4", "nginx.txt", ["-p", "accel", "--gres", "gpu:a40:3"]),
                ("a", "z", "r[01-12]n[1-2]", "gpu:h100:8", "user-log", ["--gpus-per-node", "8", "-N", "2"])):
            with self.subTest(portal=portal):
                files = self.cluster(controller, portal, nodes, gres, log_name, options)
                found = self.assert_found_and_cured(files, f"hosts/{portal}/{log_name}", ["config-out-of-sync"], nodes)
                self.assertEqual((found[0]["nodes"], found[0]["at"][0]["file"]), (portal, f"hosts/{portal}/slurm.conf"))

    def test_a_missing_gres_conf_there_is_no_fault(self):
        files = self.cluster("mgmt", "web", "a1", "gpu:2", "error.log", [])
        del files["hosts/web/error.log"]
        files.update({"hosts/web/slurm.conf": files["hosts/mgmt/slurm.conf"], "hosts/web/gres.conf.absent": ""})
        self.assertEqual(diagnosed(files), ([], []))


class TypedAndUntyped(CoreFault):
    REFUSAL = "sbatch: error: Invalid GRES specification (with and without type identification)\n"

    def test_the_untyped_option_is_blamed(self):
        pairs = (("--gpus=1", "--gres=gpu:a100:1"), ("-G 2", "--gres gpu:rtx_6000:2"), ("--gres=gpu:4", "--gpus=l4:4"))
        for (untyped, typed), order, (name, key) in itertools.product(
                pairs, (1, -1), (("workers.py", "job_extra_directives"), ("cell.txt", "job_extra"))):
            with self.subTest(untyped=untyped, order=order, name=name):
                entries = "".join(f"        {entry!r},\n" for entry in [untyped, "--qos=long", typed][::order])
                call = f'c = SLURMCluster(\n    {key}=[\n{entries}    ],\n    cores=2, memory="9GB", queue="q",\n)\n'
                self.assert_found_and_cured({name: call, "stderr.txt": self.REFUSAL}, "stderr.txt",
                                            ["typed-untyped-mix"], untyped)

    def test_dasks_settings_file_is_blamed_too(self):
        settings = ("jobqueue:\n  slurm:\n    cores: 4\n    memory: 8GB\n    job-extra-directives:\n"
                    "      - --gres=gpu:t4:1\n      - --gpus=1\n")
        self.assert_found_and_cured({"dask.yaml": settings, "out": self.REFUSAL}, "out", ["typed-untyped-mix"],
                                    "--gpus=1")


class TooManyRanks(CoreFault):
    @staticmethod
    def job(script_name, output_name, directives, nodes, gpus, program):
        header = "".join(f"#SBATCH {directive}\n" for directive in directives)
        return {"slurm.conf": f"SlurmctldHost=c\nSelectType=select/cons_tres\nGresTypes=gpu\n"
                              f"NodeName=k[1-{nodes}] CPUs=32 Gres=gpu:{gpus}\nPartitionName=p Nodes=ALL Default=YES\n",
                "gres.conf": f"Name=gpu File=/dev/nvidia[0-{gpus - 1}]\n",
                script_name: f"#!/bin/bash\n{header}srun --container-image=reg.example#a/b:1 --mpi=pmix {program}\n",
                output_name: "k1: Test CUDA failure common.cu:1005 'invalid device ordinal'\n"}

    def test_the_task_count_is_blamed(self):
        for names, nodes, gpus, tasks, program in (
                (("bench.sbatch", "slurm-9.out"), 2, 1, "--ntasks=4", "all_gather_perf -b 1M -e 1M"),
                (("run", "result.txt"), 3, 2, "--ntasks-per-node=5", "/opt/nccl/build/broadcast_perf_mpi -g 1"),
                (("a.slurm", "a.err"), 4, 4, "-n 32", "./all_reduce_perf")):
            for order in (1, -1):
                with self.subTest(tasks=tasks, order=order):
                    directives = [f"-N {nodes}", tasks, f"--gres=gpu:{gpus}"][::order]
                    self.assert_found_and_cured(self.job(*names, directives, nodes, gpus, program), names[1],
                                                ["ranks-exceed-gpus"], tasks)

    def test_a_header_is_not_blamed_where_the_output_shows_that_the_job_ran(self):
        for directives in itertools.permutations(["--nodes=3", "--gpus=2", "--gres=gpu:2"]):
            with self.subTest(directives=directives):
                files = self.job("job", "job.out", [*directives, "--ntasks=9"], 3, 2, "reduce_perf")
                found, unexplained = diagnosed(files)
                self.assertEqual(([f["rule"] for f in found], unexplained), (["ranks-exceed-gpus"], []))
                self.assertIn("--ntasks=9", line_of(files, found[0]))
