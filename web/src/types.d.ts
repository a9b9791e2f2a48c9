// The parts of api/openapi.json that the page reads.

type Children = import('preact').ComponentChildren;
type Fields = Record<string, any>;

interface Info { version: string; started: string; scope: 'full' | 'read' }
interface Thread { id: number; name?: string | null }
interface Place { field: string; item?: number; column: number; length: number }

interface Process {
  id: string; pid: number; name: string; command: string; runtime: string; mode: string;
  reason?: string; vitals?: Record<string, number>;
}
interface Module { name: string; version?: string; framework: boolean; symbols: boolean; reason?: string }
interface Feature { available: boolean; reason?: string; setting: string; enabled: boolean; used_by: string[] }

interface Frame { method: string; signature?: string; module?: string; file?: string; line?: number; inlined?: boolean }
interface ProbedMethod extends Frame { state: string; reason?: string | null }
interface ProbedPlace extends ProbedMethod { at: string; constants?: string[] }
interface FoundMethod extends Frame { pattern: string }
/** Its weights depend on the kind. */
interface TreeNode extends Frame { children?: TreeNode[]; [weight: string]: any }

interface Capture {
  id: string; kind: string; process: { id: string; pid: number; name: string }; request: Fields;
  state: string; started: string; ended?: string | null; end_reason?: string | null; error?: string | null;
  methods?: ProbedMethod[]; callees?: ProbedMethod[]; places?: ProbedPlace[];
  stats: Record<string, number>; warnings: string[]; pending?: string[];
  rule?: string; trigger?: { counter?: string; value?: number; exception?: string; message?: string };
}
interface Rule {
  name: string; process?: string | null; captures: Fields[]; source: string;
  on: string | { counter?: string; above?: number; for?: string | number; exception?: string | string[] };
  fired: number; last_fired: string | null; last_error: string | null;
}

interface Thrown { type?: string; message?: any; inner?: Thrown | null }
interface StoredEvent { seq: number; time: string; [field: string]: any }
/** One that holds values, with what it says about them. */
interface NotedEvent extends StoredEvent {
  cut?: { path: string; length: number; key?: boolean }[];
  utf8?: string[]; types?: { path: string; type: string; keys?: TypedKey[] }[];
}
/** A call, or one pass of a line. */
interface Call extends NotedEvent {
  method: string; signature: string; thread?: Thread; exception?: Thrown; duration_ns?: number;
  running_ns?: number; stack?: Frame[]; tree?: TreeNode; file?: string; line?: number; locals?: Fields;
}
interface FrameWithValues extends Frame { this?: any; arguments?: Fields; locals?: Fields }
interface StackEvent extends NotedEvent { stack?: FrameWithValues[] }
interface ValueEvent extends NotedEvent { type?: string; path?: string[]; field?: string; value?: unknown; selected?: Fields }
interface ExceptionEvent extends StackEvent {
  type: string; group?: number; inner?: Thrown | null; null?: string; caught_in?: Frame; unhandled?: boolean;
}
interface ExceptionGroup {
  id?: number; type: string; message: unknown; count: number; thrown_in: Frame; caught_in?: Frame; unhandled?: boolean;
  /** The app's nearest frame, where the framework threw. */
  called_from?: Frame;
  /** Only its innermost frames. */
  stack?: Frame[];
}
interface Counter { name: string; unit: string; min: number; mean: number; max: number; last: number }
interface TypedKey { name: string; type: string }

interface Endpoint { verb: string; route: string | null; handler: string | null }
interface ServedRequest extends NotedEvent, Endpoint {
  path: string; query: string; status?: number; exception?: Thrown; aborted?: boolean; unfinished?: true;
  steps: RequestStep[]; steps_cut?: number; steps_lost?: true; began_earlier?: true;
}
interface RequestStep {
  type: string; start_ns: number; duration_ns?: number; running_ns?: number; unfinished?: true;
  text?: string; parameters?: Fields; verb?: string; url?: string; status?: number;
  level?: string; category?: string; message?: string;
  exception?: Thrown; thrown_in?: Frame; called_from?: Frame; caught_in?: Frame;
}
interface RequestTotal { count: number; failures: number; unfinished: number; began_earlier?: number; total_ns: number }
interface RouteTotal extends RequestTotal, Endpoint { duration_ns?: Record<string, number> }
interface QueryTotal extends RequestTotal { text: string; most_per_request: number }
interface HostTotal extends RequestTotal { verb: string; host: string }

/** A capture with its results, live or from a file. */
interface Results {
  capture: Capture; report: Fields; events: StoredEvent[];
  /** More events are on their way, or are beyond what the page holds. */
  rest?: 'loading' | 'left_out';
}

interface KeptProcess { id: string; pid: number; name: string; state: string; from: string; to: string }
/** The reports of one stretch of history, as far as they have come. */
interface Stretch { cpu?: Fields; exceptions?: Fields; counters?: Fields; problem?: Error }

interface MenuItem { label: string; code?: boolean; href?: string; run?: () => unknown }
