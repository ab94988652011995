"""RL-GAN-Net (Sarmad, Lee and Kim, CVPR 2019): an agent steers a GAN to complete clouds."""
