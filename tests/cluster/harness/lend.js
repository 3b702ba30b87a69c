// Keeps a control plane for one test file after another, until its input ends. It prints the value of FITOUT_PLANE.
import { ControlPlane } from './control-plane.js';

const plane = await ControlPlane.start({ controllerManager: false });
console.log(await plane.lend());
process.stdin.resume().on('end', () => void plane.stop());
