import os

import torch

torch.distributed.init_process_group("nccl")
torch.cuda.set_device(int(os.environ["SLURM_LOCALID"]))
