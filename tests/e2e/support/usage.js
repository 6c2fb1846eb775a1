// What a running process uses, from /proc.
import fs from 'node:fs';

function field(file, name) {
  return Number(fs.readFileSync(file, 'utf8').match(new RegExp(`^${name}:\\s*(\\d+)`, 'm'))[1]);
}

function sumOfThreads(pid, read) {
  return fs.readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + read(`/proc/${pid}/task/${thread}`), 0);
}

/** User and system time of all its threads, in microseconds. */
export const cpuUs = (pid) => sumOfThreads(pid, (thread) => parseInt(fs.readFileSync(`${thread}/schedstat`, 'utf8'))) / 1000;

/** How often its threads have gone to sleep, and so how often they were woken. */
export const wakeUps = (pid) => sumOfThreads(pid, (thread) => field(`${thread}/status`, 'voluntary_ctxt_switches'));

export const residentMiB = (pid) => field(`/proc/${pid}/status`, 'VmRSS') / 1024;
export const peakMiB = (pid) => field(`/proc/${pid}/status`, 'VmHWM') / 1024;
/** With each page divided among the processes that share it. */
export const proportionalMiB = (pid) => field(`/proc/${pid}/smaps_rollup`, 'Pss') / 1024;
export const mappedMiB = (pid) => field(`/proc/${pid}/status`, 'VmSize') / 1024;
export const descriptors = (pid) => fs.readdirSync(`/proc/${pid}/fd`).length;
