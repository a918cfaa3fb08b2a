"""Real dask-jobqueue, submitit and Parsl, from conda-forge, against the local queue on mock GPUs."""
import json
import subprocess

from harness import GRESLY, ROOT, write_files
from queue_harness import QueueTest

DASK = """
import json, os, sys
from dask_jobqueue import SLURMCluster
from distributed import Client
cluster = SLURMCluster(cores=1, processes=1, memory="500MB", nanny=False, job_extra_directives=sys.argv[1:],
                       scheduler_options={"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False},
                       worker_extra_args=["--host", "127.0.0.1", "--no-dashboard",
                                          "--dashboard-address", "127.0.0.1:0"],
                       local_directory=".", log_directory="logs")
cluster.scale(jobs=2)
"""
DASK_DEVICES = DASK + """
with cluster, Client(cluster) as client:
    client.wait_for_workers(2, timeout=200)
    print(json.dumps(sorted(client.run(os.getenv, "CUDA_VISIBLE_DEVICES").values())))
"""
# Dask only logs a failed submission, and goes on waiting for the worker.
DASK_WAITING = DASK + "import time; time.sleep(200)"
SUBMITIT = """
import json, os, submitit

def work(number):
    return [number * number, submitit.JobEnvironment().array_task_id, os.environ["CUDA_VISIBLE_DEVICES"] in ("0", "1")]

executor = submitit.AutoExecutor(folder="logs")
executor.update_parameters(timeout_min=10, gpus_per_node=1, slurm_array_parallelism=2)
jobs = executor.map_array(work, [2, 3, 4])
print(json.dumps({"cluster": executor.cluster, "ids": [job.job_id for job in jobs],
                  "results": [job.result() for job in jobs]}))
"""
SUBMITIT_STATES = """
import submitit
print(*(submitit.SlurmJob("logs", f"1_{task}").get_info(mode="force")["State"] for task in range(3)))
"""
PARSL = """
from parsl.providers import SlurmProvider
provider = SlurmProvider("local", walltime="00:05:00", exclusive=False, cores_per_node=2, mem_per_node=1,
                         scheduler_options="#SBATCH --gres=gpu:{}")
provider.script_dir = "."
provider.submit("printenv CUDA_VISIBLE_DEVICES >devices", 1)
"""


class Clients(QueueTest):
    @classmethod
    def setUpClass(cls):
        cls.python = subprocess.check_output([ROOT / "scripts/set-up-clients"], text=True).strip()

    def setUp(self):
        super().setUp()
        self.use_mock_gpus("".join(f"gpu {i} 0000:{i + 1}0:00.0 GPU-{i} ff - 0 0 NVIDIA A100\n" for i in range(2)))

    def run_python(self, program, *arguments):
        write_files(self.folder, {"client.py": program})
        return self.call(self.python, "client.py", *arguments, timeout=400)

    def test_dask_scales_to_two_gpu_workers(self):
        done = self.run_python(DASK_DEVICES, "--gres=gpu:a100:1")
        self.assertEqual((done.returncode, done.stdout), (0, '["0", "1"]\n'), done.stderr)
        self.assertEqual(len(self.final_state("1,2").split()), 2)

    def test_dask_shows_why_typed_and_untyped_directives_are_refused(self):
        write_files(self.folder, {"client.py": DASK_WAITING})
        client = self.start(self.python, "client.py", "--gpus=1", "--gres=gpu:a100:1")
        refusal = next(line for line in client.stderr if line.startswith("sbatch: "))
        self.assertEqual(refusal, "sbatch: error: Invalid GRES specification (with and without type identification)\n")
        self.assertRegex(next(client.stderr), r"^error\[typed-untyped-mix\]: ")

    def test_submitit_runs_an_array(self):
        done = self.run_python(SUBMITIT)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(json.loads(done.stdout), {"cluster": "slurm", "ids": ["1_0", "1_1", "1_2"],
                                                   "results": [[4, "0", True], [9, "1", True], [16, "2", True]]})
        self.final_state(1)
        self.assertEqual(self.run_python(SUBMITIT_STATES).stdout, "COMPLETED COMPLETED COMPLETED\n")

    def test_parsl_s_own_command_has_the_fate_that_check_reads_from_its_settings(self):
        write_files(self.folder, {"slurm.conf": self.output(GRESLY, "detect", "--format", "conf").split("# gres")[0]
                                  + "SlurmctldHost=ctl\nSelectType=select/cons_tres\nPartitionName=local Nodes=ALL\n"})
        for gpus, status in ((3, 1), (2, 0)):
            submitted = self.run_python(PARSL.format(gpus))
            checked = self.call(GRESLY, "check", "--slurm", "24.11", "client.py", "slurm.conf")
            self.assertEqual((submitted.returncode, checked.returncode), (status, status), checked.stdout)
        self.assertEqual(self.await_lines("devices", 1), ["0,1"])
