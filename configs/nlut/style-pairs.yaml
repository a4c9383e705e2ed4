# A test set: --data.root holds `content` and `style`, with pictures matched by name.
version: 1
model:
  init_args:
    test_metrics: [StyleLoss, ContentLoss]
data: StylePairs
