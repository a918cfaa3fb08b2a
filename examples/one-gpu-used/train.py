import os

import torch

torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
