# The usual name for the words that people tag photos with. * stands for any text, and the first match wins.
# These recognise folder names, turn IDEA's elements into surfaces, and lead a tag to a rendered surface.
# To add your own, set labels.surfaces or labels.structures in a config.
surface:
  plaster: ["*plaster*", "*stucco*", render]
  asphalt: ["*asphalt*", "*tarmac*"]
  masonry: ["*masonry*", "*brick*"]
  concrete: ["*concrete*", rc, "rc *"]
structure:
  building: [building, buildings]
  bridge: [bridge, bridges]
