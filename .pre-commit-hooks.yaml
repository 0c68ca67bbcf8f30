- id: motionwright-check
  name: motionwright check
  description: Judge the motion of every clip in the animation files that changed
  entry: motionwright check --quiet --allow-empty
  language: python
  files: (?i)\.(glb|gltf|vrm|vrma|bvh|fbx|blend|usd|usda|usdc|usdz)$
  require_serial: true
