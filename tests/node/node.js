// The controller and fitout-admission in pods, with a real kubelet, containerd and registry. `npm run test:node` runs this file.
import './workloads.js';
// Last, as these uninstall the chart.
import './installing.js';
