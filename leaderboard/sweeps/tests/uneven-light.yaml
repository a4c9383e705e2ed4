version: 1
base: uneven-light
data: {root: data/videos}
