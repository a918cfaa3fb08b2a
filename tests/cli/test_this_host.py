"""check, nodes and plan with no evidence named."""
from harness import gresly, gresly_json
from live_harness import GRES_CONF, SHOWN_CONFIG, SLURM_CONF, StandInHost
from queue_harness import QueueTest

STALE = SLURM_CONF.replace("GresTypes=gpu\n", "").replace(" Gres=gpu:2", "")
DIFFERENT = SHOWN_CONFIG.format("Different Ours=0x1 Slurmctld=0x2")


class ThisHost(StandInHost):
    def test_a_healthy_host_only_has_things_shown(self):
        self.assertEqual(self.problems(), [])
        self.assertEqual([node["state"] for node in self.report("nodes")["nodes"]], ["idle"] * 3)
        self.assertEqual({call.split()[1] for call in self.calls()}, {"show"})

    def test_a_stale_submit_host(self):
        self.put({"etc/slurm.conf": STALE, "shown/config": DIFFERENT})
        self.assertEqual(self.problems(), [("config-out-of-sync", "login")])
        self.assertEqual(self.report("plan", "srun", "--gpus=1", "true")["verdict"], "rejected")
        self.assertIn("fixed config-out-of-sync", self.gresly("check", "--fix").stderr)
        self.assertIn("GresTypes=gpu\n", (self.folder / "etc/slurm.conf").read_text())

    def test_a_copy_that_differs_to_no_effect_does_not_speak_for_the_nodes(self):
        self.put({"etc/slurm.conf": SLURM_CONF.replace(" Gres=gpu:2", ""), "shown/config": DIFFERENT})
        found = [(each["rule"], each["severity"]) for each in self.report("check")["findings"]]
        self.assertEqual(found, [("config-out-of-sync", "note")])
        self.assertEqual(self.report("plan", "srun", "--gpus=2", "true")["verdict"], "starts")

    def test_another_clusters_controller_makes_no_copy_stale(self):
        self.put({"etc/slurm.conf": STALE.replace("owl", "wren"), "shown/config": DIFFERENT})
        self.assertEqual(self.report("check")["findings"], [])

    def test_a_gres_conf_counts_for_nodes_unless_they_are_up_without_it(self):
        self.put({"etc/gres.conf": GRES_CONF.replace("[0-1]", "0")})
        self.assertEqual(self.problems(), [])
        self.put({"shown/node": (self.folder / "shown/node").read_text().replace("IDLE", "IDLE+DRAIN+INVALID_REG")})
        self.assertEqual([nodes for _, nodes in self.problems()], ["g[1-3]"])

    def test_a_hanging_controller_costs_a_time_out(self):
        self.stand_in("scontrol", "sleep 600")
        done = self.gresly("check", "--timeout", "1")
        self.assertIn("left out the controller's view (scontrol): no answer within 1 s", done.stderr)
        self.assertIn("no fault in what was checked", done.stdout)

    def test_check_reads_this_nodes_log_and_plan_does_not(self):
        self.env["SLURMD_NODENAME"] = "g1"
        self.put({"etc/slurm.conf": f"{SLURM_CONF}SlurmdLogFile={self.folder}/%n.log\n"})
        self.assertIn(f"left out {self.folder}/g1.log: No such file", self.gresly("check").stderr)
        self.assertEqual(self.gresly("plan", "srun", "--gpus=1", "true").stderr, "")
        self.put({"g1.log": "[2025-01-01T00:00:00.000] slurmd version 24.11.5 started\n"})
        self.assertIn((f"{self.folder}/g1.log", "daemon-log"),
                      [(each["file"], each["kind"]) for each in self.report("check")["inputs"]])

    def test_other_users_refused_jobs_are_not_the_clusters_fault(self):
        self.env["SLURMD_NODENAME"] = "ctl"
        self.put({"etc/slurm.conf": f"{SLURM_CONF}SlurmctldLogFile={self.folder}/slurmctld.log\n",
                  "slurmctld.log": "[2025-01-01T00:00:00.000] _slurm_rpc_submit_batch_job: "
                                   "Requested node configuration is not available\n"})
        self.assertEqual(self.report("check")["unexplained"], [])
        self.assertEqual(len(self.report("check", "slurmctld.log")["unexplained"]), 1)

    def test_quiet_plan_prints_only_problems(self):
        self.assertEqual(self.gresly("plan", "--quiet", "srun", "--gpus=1", "true").stdout, "")
        done = self.gresly("plan", "--quiet", "srun", "--gres=gpu:3", "true")
        self.assertEqual((done.returncode, done.stdout.split(":")[0]), (1, "error[request-unsatisfiable]"))

    def test_plan_needs_no_slurm(self):
        (self.folder / "bin/scontrol").unlink()
        del self.env["SLURM_CONF"]
        self.put({"job.sh": "#!/bin/sh\n#SBATCH --gpus=1\nsrun true\n"})
        done = self.gresly("plan", "sbatch", "job.sh")
        self.assertEqual((done.returncode, done.stderr), (0, ""))


class InTheLocalQueuesShell(QueueTest):
    def test_the_cluster_is_the_one_that_the_queue_schedules(self):
        self.rehearse()
        verdicts = [gresly_json("plan", "srun", f"--gres=gpu:a100:{count}", "true", env=self.env)["verdict"]
                    for count in (4, 5)]
        self.assertEqual(verdicts, ["starts", "rejected"])
        self.assertIn("the local queue's", gresly("check", env=self.env).stderr)
