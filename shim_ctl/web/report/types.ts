// What shim_ctl/html_report puts into the page. The report's keys are those of `report --json`.

export type Row = { [key: string]: unknown };

export type Times = Row & { calls: number; total_ns: number; self_ns: number };

export type Trust = Row & {
  lost_events: number;
  warnings: string[];
  exit?: { status?: number; signal?: string };
  unseen?: { what: string; why: string; remedy: string }[];
  filter?: string;
  calls?: number;
  samples?: number;
  processes?: number;
  device_events?: number;
  simulated_events?: number;
  clocks?: number;
  clock_error_ns?: number;
  estimated_overhead_ns?: number;
  apis?: string[];
  commands?: string[];
  unfinished?: Row[];
};

export type Finding = {
  id: string;
  title: string;
  stake_ns: number;
  simulated: boolean;
  evidence: string[];
  suggestion: string;
};

/** One of recorded calls has `api` and `calls`, and a sampled one has `module`. */
export type CallPath = Row & {
  name: string;
  parent?: number;
  total_ns: number;
  self_ns: number;
  api?: string;
  calls?: number;
  module?: string;
};

export type Samples = Row & {
  cpu_ns: number;
  unsampled_ns: number;
  rate_hz: number;
  clock_cause?: string;
  unread_modules?: string[];
  paths: CallPath[];
};

export type Pair = { from: number; to: number; messages: number; bytes: number };
export type Rank = Row & {
  mpi_ns: number;
  outside_ns?: number;
  waits?: Row & { total_ns: number };
};

export type Job = Row & {
  command: string;
  rank_count: number;
  straggler?: { rank: number; lost_ns: number };
  waits?: Row;
  ranks: Rank[];
  pairs?: Pair[];
  pair_count?: number;
};

export type Device = Row & { simulated: boolean };

export type Report = Row & {
  trust?: Trust;
  elapsed_ns?: number;
  advice?: Finding[];
  functions?: Times[];
  paths?: CallPath[];
  calls_without_path?: number;
  mpi?: { warnings: string[]; jobs: Job[] };
  openmp?: Row;
  device?: Device;
  samples?: Samples;
  leaks?: Row & { warnings: string[] };
};

/** The events of a lane that are not in the page. A level is from 'a' for none to 'z' for busy. */
export type Density = { events: number; start_ns: number; bin_ns: number; levels: string };

/** Each number is an index into `texts`. */
export type Shape = [
  name: number,
  api: number,
  type: number,
  kind: number,
  unfinished: boolean,
  numberKeys: number[],
  textKeys: number[],
];

/** The values are those of the shape's keys: its numbers, then indexes into `texts`. */
export type PackedEvent = [
  lane: number,
  shape: number,
  start_ns: number,
  duration_ns: number,
  self_ns: number,
  depth: number,
  ...values: (number | string | null)[],
];

export type TimelineData = {
  start_ns: number;
  end_ns: number;
  total_events: number;
  events_without_lane: number;
  longest_left_out_ns: number;
  /** A process, or one of its devices. */
  groups: {
    process: number;
    pid: number;
    rank: number;
    host: string;
    command: string;
    device?: string;
    model?: string;
  }[];
  lanes: {
    name: string;
    order: number;
    group: number;
    tid?: number;
    simulated?: boolean;
    rest?: Density;
  }[];
  texts: string[];
  shapes: Shape[];
  events: PackedEvent[];
  arrows: [from: number, to: number, name: number][];
};

export type Page = {
  input: string;
  is_folder: boolean;
  version: string;
  start_unix_ms?: number;
  lines: string[];
  lines_left_out?: number;
  run: Trust;
  report: Report;
  timeline: TimelineData | null;
  /** Of a run with one job: all its messages, by the first ranks of their blocks. */
  rank_blocks?: Pair[];
};

export type Content = Node | string | false | null | undefined | Content[];

/** A part of the page. It is left out if its content is empty. */
export type Section = { id: string; title: string; simulated?: boolean; content: Content };
