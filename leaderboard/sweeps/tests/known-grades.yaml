version: 1
base: nlut/known-grades-video
data: {root: data/videos/daylight, luts: data/luts/film, skip: [bigbuckbunny, bikes]}
