# A YOLOv8 for local relief at one metre. Its objects vary little in size, so one
# level at 4 m serves; the deeper ones give it some 200 m of context.
nc: 3
channels: 3
reg_max: 8
activation: nn.ReLU()
backbone:
  - [-1, 1, Conv, [16, 5, 2]] # 0: 1/2
  - [-1, 1, Conv, [32, 3, 2]] # 1: 1/4
  - [-1, 1, Bottleneck, [32]]
  - [-1, 1, Conv, [64, 3, 2]] # 3: 1/8
  - [-1, 2, Bottleneck, [64]]
  - [-1, 1, Conv, [96, 3, 2]] # 5: 1/16
  - [-1, 2, Bottleneck, [96]]
head:
  - [-1, 1, Conv, [64, 1]]
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 4], 1, Concat, [1]]
  - [-1, 1, Conv, [64, 1]]
  - [-1, 1, Bottleneck, [64]] # 11: 1/8
  - [-1, 1, Conv, [32, 1]]
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 2], 1, Concat, [1]]
  - [-1, 1, Conv, [32, 1]] # 15: 1/4
  - [[15], 1, Detect, [nc]]
