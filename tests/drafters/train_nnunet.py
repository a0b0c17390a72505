"""Has nnU-Net itself plan, preprocess and train a tiny model: python train_nnunet.py FOLDER

FOLDER/raw/Dataset001_Jaws holds the scans. nnU-Net reads its folders from the environment as it is
imported, so this runs as a program of its own.
"""

import json
import os
import sys
from pathlib import Path

root = Path(sys.argv[1])
os.environ |= {f"nnUNet_{name}": str(root / name) for name in ("raw", "preprocessed", "results")}
os.environ |= {"nnUNet_n_proc_DA": "1", "nnUNet_compile": "0"}

if __name__ == "__main__":
    import numpy as np
    import torch
    from nnunetv2.experiment_planning.dataset_fingerprint.fingerprint_extractor import (
        DatasetFingerprintExtractor,
    )
    from nnunetv2.experiment_planning.experiment_planners.default_experiment_planner import (
        ExperimentPlanner,
    )
    from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor
    from nnunetv2.preprocessing.preprocessors.default_preprocessor import DefaultPreprocessor
    from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer

    torch.manual_seed(0)
    np.random.seed(0)  # noqa: NPY002  # nnU-Net draws its patches from the global generator
    DatasetFingerprintExtractor(1, 1).run()
    planner = ExperimentPlanner(1, overwrite_target_spacing=[0.8] * 3)
    planner.UNet_base_num_features, planner.UNet_featuremap_min_edge_length = 8, 8
    plans = planner.plan_experiment()
    plans["configurations"]["3d_fullres"] |= {"patch_size": [32, 32, 32], "batch_size": 2}
    plans |= {"transpose_forward": [2, 0, 1], "transpose_backward": [1, 2, 0]}
    (root / "preprocessed/Dataset001_Jaws/nnUNetPlans.json").write_text(json.dumps(plans))
    DefaultPreprocessor(verbose=False).run(1, "3d_fullres", "nnUNetPlans", 1)

    os.environ["nnUNet_n_proc_DA"] = "0"  # noqa: SIM112  # augment in this process
    dataset = json.loads((root / "raw/Dataset001_Jaws/dataset.json").read_text())
    cpu = torch.device("cpu")
    trainer = nnUNetTrainer(plans | {"continue_training": False}, "3d_fullres", "all", dataset, cpu)
    trainer.num_epochs, trainer.num_iterations_per_epoch = 3, 60
    trainer.num_val_iterations_per_epoch, trainer.initial_lr = 1, 0.02
    trainer.run_training()

    # What nnU-Net's own reader, predictor and writer make of one more scan.
    predictor = nnUNetPredictor(use_mirroring=False, device=cpu, allow_tqdm=False)
    predictor.initialize_from_trained_model_folder(trainer.output_folder_base, ["all"])
    predictor.predict_from_files_sequential([[str(root / "new.nii.gz")]], [str(root / "theirs")])
