// node play.js FILE.glb FPS CYCLES [CLIP]  loops a clip in three.js and prints every tick's pose.
import { readFile } from "node:fs/promises";
import { MeshoptDecoder } from "meshoptimizer";
import { AnimationMixer, Quaternion, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const [file, fps, cycles, name] = process.argv.slice(2);
const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder);
// Node cannot decode pictures.
loader.register(() => ({ name: "no textures", loadTexture: async () => null }));
const gltf = await loader.parseAsync(new Uint8Array(await readFile(file)).buffer, "");

const clips = name ? gltf.animations.filter((clip) => clip.name === name) : gltf.animations;
if (!clips.length) throw new Error(`${file} has no clip ${name ?? ""}`);
const mixer = new AnimationMixer(gltf.scene);
mixer.clipAction(clips[0]).play();

const joints = [];
gltf.scene.traverse((node) => node.isBone && joints.push(node));
if (!joints.length) gltf.scene.traverse((node) => joints.push(node));

const positions = [];
const rotations = [];
for (let tick = 0; tick <= Math.round(clips[0].duration * fps * cycles); tick++) {
  mixer.update(tick ? 1 / fps : 0);
  positions.push(joints.map((joint) => joint.getWorldPosition(new Vector3()).toArray()));
  rotations.push(
    joints.map((joint) => new Quaternion().copy(joint.quaternion).normalize().toArray()),
  );
}
const names = joints.map((joint) => joint.userData.name ?? joint.name);
console.log(JSON.stringify({ duration: clips[0].duration, names, positions, rotations }));
