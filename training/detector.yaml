# A YOLOv8-seg for line art, small enough to train from nothing on two CPU cores.
# One input channel (ink), a stem that strides by four at once, and ReLU: on a CPU the
# early full-resolution layers and SiLU cost more than all the rest.
nc: 1
channels: 1
activation: nn.ReLU()
backbone:
  - [-1, 1, Conv, [16, 7, 4]] # 0: 1/4
  - [-1, 1, Conv, [24, 3, 1]]
  - [-1, 1, Conv, [48, 3, 2]] # 2: 1/8
  - [-1, 1, Bottleneck, [48]]
  - [-1, 1, Conv, [96, 3, 2]] # 4: 1/16
  - [-1, 2, Bottleneck, [96]]
  - [-1, 1, Conv, [160, 3, 2]] # 6: 1/32
  - [-1, 2, Bottleneck, [160]]
  - [-1, 1, SPPF, [128, 5]] # 8
head:
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 5], 1, Concat, [1]]
  - [-1, 1, Conv, [96, 1]]
  - [-1, 1, Bottleneck, [96]] # 12: 1/16
  - [-1, 1, Conv, [48, 1]]
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 3], 1, Concat, [1]]
  - [-1, 1, Conv, [48, 1]] # 16: 1/8
  - [-1, 1, Conv, [48, 3, 2]]
  - [[-1, 12], 1, Concat, [1]]
  - [-1, 1, Conv, [96, 1]]
  - [-1, 1, Bottleneck, [96]] # 20: 1/16
  - [-1, 1, Conv, [96, 3, 2]]
  - [[-1, 8], 1, Concat, [1]]
  - [-1, 1, Conv, [128, 1]]
  - [-1, 1, Bottleneck, [128]] # 24: 1/32
  - [[16, 20, 24], 1, Segment, [nc, 16, 24]]
