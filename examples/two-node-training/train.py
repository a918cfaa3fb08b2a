import os

import torch

torch.distributed.init_process_group("nccl", rank=int(os.environ["SLURM_PROCID"]), world_size=8)
torch.cuda.set_device(int(os.environ["SLURM_LOCALID"]))
