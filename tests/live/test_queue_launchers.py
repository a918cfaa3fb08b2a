"""Scripts for a cluster, unchanged in a rehearsal, with real torchrun, Open MPI and Apptainer."""
import os
import shutil
import subprocess
from pathlib import Path

from harness import GRESLY, ROOT, write_files
from queue_harness import TWO_NODES, QueueTest

TORCH = """import os, torch, torch.distributed as dist
dist.init_process_group("gloo")
total = torch.tensor(dist.get_rank())
dist.all_reduce(total)
os.write(1, f"rank {dist.get_rank()} {os.uname().nodename} {os.environ['LOCAL_RANK']} {total.item()}\\n".encode())
dist.destroy_process_group()
"""
MPI = """import os, sys
from mpi4py import MPI
world = MPI.COMM_WORLD
if sys.argv[1:] == ["abort"] and world.rank == 2:
    world.Abort(7)
local = world.Split_type(MPI.COMM_TYPE_SHARED).rank
os.write(1, f"rank {world.rank} {os.uname().nodename} {local} {world.allreduce(world.rank)}\\n".encode())
"""
TORCHRUN = """head=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
srun {} torchrun --nnodes=2 --nproc-per-node=2 --rdzv-backend=c10d \\
    --rdzv-endpoint="$head:$((20000 + $$ % 10000))" torch_ranks.py"""
AS_ORDINARY_USER = ("unshare", "--map-user=65534", "--map-group=65534")
RANKS = ["rank 0 g1 0 6", "rank 1 g1 1 6", "rank 2 g2 0 6", "rank 3 g2 1 6"]


class Launchers(QueueTest):
    @classmethod
    def setUpClass(cls):
        cls.prefix = Path(subprocess.check_output([ROOT / "scripts/set-up-clients"], text=True).strip()).parent.parent

    def setUp(self):
        super().setUp()
        self.env.update(PATH=f"{self.prefix}/bin:{self.env['PATH']}", OMPI_ALLOW_RUN_AS_ROOT="1",
                        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
        write_files(self.folder, {"torch_ranks.py": TORCH, "mpi_ranks.py": MPI})

    def ranks_of(self, script, *options):
        done = self.call(*AS_ORDINARY_USER, "sbatch", "--wait", "-o", "out", *options, "--wrap", script)
        self.assertEqual(done.returncode, 0, done.stderr + self.read("out"))
        return sorted(line for line in self.read("out").splitlines() if line.startswith("rank "))

    def image(self):
        """The start of a command in an image that takes its programs from this machine."""
        for name in ("usr", "etc", "dev", "proc", "sys", "tmp", "var/tmp", "root", str(self.prefix)[1:]):
            (self.folder / "image" / name).mkdir(parents=True, exist_ok=True)
        for name in ("bin", "lib", "lib64"):
            (self.folder / "image" / name).symlink_to(f"usr/{name}")
        write_files(self.folder / "image/etc", {"hosts": "", "passwd": "", "group": "", "resolv.conf": ""})
        return f"apptainer exec --no-home --bind /usr,{self.prefix} --env PREPEND_PATH={self.prefix}/bin image"

    def test_torchrun_finds_its_first_node(self):
        self.rehearse(TWO_NODES)
        for container in ("", self.image()):
            with self.subTest(container):
                self.assertEqual(self.ranks_of(TORCHRUN.format(container), "-N2"), RANKS)

    def test_mpi_ranks_meet_and_know_their_nodes(self):
        self.rehearse(TWO_NODES)
        for container in ("", self.image()):
            for launcher in ("srun --mpi=pmix", "mpirun"):
                with self.subTest(launcher=launcher, container=container):
                    self.assertEqual(self.ranks_of(f"{launcher} {container} python mpi_ranks.py", "-N2",
                                                   "--ntasks-per-node=2"), RANKS)

    def test_a_later_openpmix_serves_too(self):
        self.rehearse(TWO_NODES)
        self.assertEqual(self.ranks_of(f"LD_LIBRARY_PATH={self.prefix}/lib srun --mpi=pmix python mpi_ranks.py", "-N2",
                                       "--ntasks-per-node=2"), RANKS)

    def test_mpi_default_counts_and_an_abort_ends_the_step(self):
        self.rehearse({**TWO_NODES, "slurm.conf": TWO_NODES["slurm.conf"] + "MpiDefault=pmix\n"})
        done = self.call("srun", "-N2", "--ntasks-per-node=2", "python", "mpi_ranks.py", "abort")
        self.assertIn("g2: task 2: Exited with exit code 7", done.stderr)
        self.assertEqual((done.stdout, self.show(1)), ("", "FAILED"))

    def test_mpi_on_this_machine_s_own_queue(self):
        self.enter()
        for launcher in ("srun --mpi=pmix", "mpirun --bind-to none"):
            with self.subTest(launcher):
                self.assertEqual(self.ranks_of(f"{launcher} python mpi_ranks.py", "-n2", "--overcommit"),
                                 [f"rank {rank} {os.uname().nodename} {rank} 1" for rank in range(2)])

    def test_apptainer_passes_a_task_s_gpus_unless_it_cleans_them_away(self):
        self.rehearse(TWO_NODES)
        show = f"{self.image()} sh -c 'echo rank $SLURM_PROCID $CUDA_VISIBLE_DEVICES.'"
        self.assertEqual(self.ranks_of(f"srun {show}; srun -n1 {show.replace('exec', 'exec -e')}", "-N1", "-n2",
                                       "--gpus-per-task=1"), ["rank .", "rank 0 0.", "rank 1 1."])

    def test_an_ordinary_user_keeps_their_id_and_finds_no_real_gpu(self):
        write_files(self.folder, {f"cluster/{name}": text for name, text in TWO_NODES.items()})
        shutil.copy(GRESLY, self.folder / "gresly")
        subprocess.run(["chown", "-R", "65534:65534", self.folder], check=True)
        job = 'eval "$(./gresly env --cluster cluster)"; srun -N2 sh -c "hostname; id -u; cat /dev/nvidia0" | sort'
        done = self.call("unshare", "--mount", "sh", "-c", """
            mkdir dev && mount -t tmpfs -o dev none dev && cp -a /dev/null /dev/urandom dev && echo card >dev/nvidia0
            mount --bind dev /dev && exec setpriv --reuid=65534 --regid=65534 --clear-groups sh -c "$0"
            """, job, env={"PATH": "/usr/bin:/bin"})
        self.assertEqual((done.stdout.split(), done.stderr), (["65534", "65534", "g1", "g2"], ""))
        subprocess.run(["chown", "-R", "0:0", self.folder], check=True)

    def test_where_namespaces_are_forbidden_it_says_so_once(self):
        write_files(self.folder / "cluster", TWO_NODES)
        job = f'eval "$({GRESLY} env --cluster cluster)"; srun -N2 printenv SLURMD_NODENAME | sort'
        done = self.call("unshare", "--map-root-user", "sh", "-c",
                         f"echo 0 >/proc/sys/user/max_mnt_namespaces; {job}")
        self.assertEqual((done.stdout, done.stderr.count("forbids user namespaces")), ("g1\ng2\n", 1))
