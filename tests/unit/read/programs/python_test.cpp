#include "gresly/read/programs/python.hpp"

#include "gresly/base/source.hpp"

#include <gtest/gtest.h>

namespace gresly {
namespace {

using DeviceKind = DeviceExpression::Kind;

class PythonSource : public testing::Test {
public:
    ProgramSource read(std::string text) {
        const SourceView view(sources, sources.add("train.py", std::move(text)));
        return read_python(ShellText::written(view.text, view.span_of(view.text)));
    }

    SourceSet sources;
};

TEST_F(PythonSource, TracesTheDeviceToAVariableOfTheEnvironment) {
    const DeviceExpression device = read("slot = int(os.environ.get('SLURM_LOCALID', 0))\ndev = "
                                         "torch.device(f'cuda:{slot}')\ntorch.cuda.set_device(dev)\n")
                                        .device;
    EXPECT_EQ(device.kind, DeviceKind::variable);
    EXPECT_EQ(device.variable, "SLURM_LOCALID");
    EXPECT_EQ(sources.text(device.at), "torch.cuda.set_device(dev)");
}

TEST_F(PythonSource, TellsTheWaysOfPickingADeviceApart) {
    const std::vector<std::pair<std::string, DeviceKind>> cases{
        {"model.cuda()", DeviceKind::default_device},
        {"d = torch.device('cuda' if torch.cuda.is_available() else 'cpu')\nm.to(d)\nx.to(torch.float16)",
         DeviceKind::default_device},
        {"m.to('cuda:1')", DeviceKind::number},
        {"torch.cuda.set_device(args.local_rank)", DeviceKind::local_rank},
        {"rank = dist.get_rank()\nm.to(rank)", DeviceKind::global_rank},
        {"torch.cuda.set_device(rank % torch.cuda.device_count())", DeviceKind::wrapped_rank},
        {"m = nn.DataParallel(m).cuda()", DeviceKind::every_gpu},
        {"m.to(args.device)", DeviceKind::unknown},
        {"g = 0\nif many:\n    g = 1\ntorch.cuda.set_device(g)", DeviceKind::unknown},
        {"a = b\nb = a\nm.to(a)", DeviceKind::unknown},
        {"from accelerate import Accelerator\nm.cuda()", DeviceKind::unknown},
        {"# m.cuda()\n'''\ntorch.cuda.set_device(1)\n'''", DeviceKind::unknown},
    };
    for (const auto& [text, kind] : cases) {
        EXPECT_EQ(read(text).device.kind, kind) << text;
    }
}

TEST_F(PythonSource, NeedsAGpuOnlyIfItHasNoWayRound) {
    EXPECT_TRUE(read("x.cuda()").needs_gpu);
    EXPECT_FALSE(read("if torch.cuda.is_available():\n    x.cuda()").needs_gpu);
}

TEST_F(PythonSource, ReadsTheArgumentsOfLightningsTrainer) {
    const auto trainer =
        read("import lightning as L\nN = 2\nt = L.Trainer(\n  logger=f(a, b),\n  devices=[0, 1, 2],\n  num_nodes=N,\n)")
            .trainer;
    ASSERT_TRUE(trainer);
    EXPECT_EQ(trainer->devices.or_zero(), 3);
    EXPECT_EQ(trainer->nodes.or_zero(), 2);
    EXPECT_TRUE(read("import lightning\nTrainer(devices='auto')").trainer->devices.is_absent());
    EXPECT_TRUE(read("import lightning\nTrainer(**settings)").trainer->devices.is_unknown());
    EXPECT_FALSE(read("from transformers import Trainer\nTrainer(model)").trainer);
    EXPECT_TRUE(read("t = pl.Trainer(devices=2)").trainer);
    EXPECT_FALSE(read("t = Trainer(model)").trainer);
    EXPECT_FALSE(read("import own_loop as pl\nt = pl.Trainer(devices=2)").trainer);
}

TEST_F(PythonSource, FindsItsOwnListOfDevices) {
    EXPECT_EQ(read("os.environ['CUDA_VISIBLE_DEVICES'] = '2, 3'\n").sets_devices->value, "2,3");
    EXPECT_EQ(read("os.environ[\"CUDA_VISIBLE_DEVICES\"] = args.gpus\n").sets_devices->value, std::nullopt);
    EXPECT_FALSE(read("print(os.environ['CUDA_VISIBLE_DEVICES'] == '0')\n").sets_devices);
}

TEST_F(PythonSource, KnowsWhenJaxAndSubmititPickTheDevice) {
    EXPECT_TRUE(read("jax.distributed.initialize()").jax_initialize);
    EXPECT_FALSE(read("jax.distributed.initialize(local_device_ids=[0])").jax_initialize);
    EXPECT_TRUE(read("TorchDistributedEnvironment().export()").submitit_export);
    EXPECT_FALSE(read("TorchDistributedEnvironment().export(set_cuda_visible_devices=False)").submitit_export);
}

}  // namespace
}  // namespace gresly
