// Reads a JSON list of buffers from standard input, and prints each as meshoptimizer compresses
// it and as meshoptimizer decodes that again. Bytes travel as base64.
import { readFileSync } from "node:fs";
import { MeshoptDecoder, MeshoptEncoder } from "meshoptimizer";

await Promise.all([MeshoptDecoder.ready, MeshoptEncoder.ready]);
const text = (bytes) => Buffer.from(bytes).toString("base64");
const results = JSON.parse(readFileSync(0)).map(
  ({ data, count, stride, mode, filter, version }) => {
    const bytes = new Uint8Array(Buffer.from(data, "base64"));
    const floats = () => new Float32Array(bytes.buffer);
    const filtered = {
      NONE: () => bytes,
      QUATERNION: () => MeshoptEncoder.encodeFilterQuat(floats(), count, stride, 12),
      EXPONENTIAL: () => MeshoptEncoder.encodeFilterExp(floats(), count, stride, 15),
    }[filter]();
    const packed =
      mode === "INDICES"
        ? MeshoptEncoder.encodeIndexSequence(filtered, count, stride)
        : MeshoptEncoder.encodeVertexBufferLevel(filtered, count, stride, 3, version);
    const decoded = new Uint8Array(count * stride);
    MeshoptDecoder.decodeGltfBuffer(decoded, count, stride, packed, mode, filter);
    return { packed: text(packed), decoded: text(decoded) };
  },
);
console.log(JSON.stringify(results));
