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
interface FoundMethod extends Frame { pattern: string }
/** Its weights depend on the kind. */
interface TreeNode extends Frame { children?: TreeNode[]; [weight: string]: any }

interface Capture {
  id: string; kind: string; process: { id: string; pid: number; name: string }; request: Fields;
  state: string; started: string; ended?: string | null; end_reason?: string | null; error?: string | null;
  methods?: ProbedMethod[]; callees?: ProbedMethod[];
  stats: Record<string, number>; warnings: string[];
}

interface Thrown { type?: string; message?: any; inner?: Thrown | null }
interface StoredEvent { seq: number; time: string; [field: string]: any }
interface Call extends StoredEvent {
  method: string; signature: string; thread?: Thread; exception?: Thrown; duration_ns?: number;
  running_ns?: number; stack?: Frame[]; tree?: TreeNode; cut?: { path: string; length: number; key?: boolean }[];
  utf8?: string[]; types?: { path: string; type: string; keys?: TypedKey[] }[];
}
interface TypedKey { name: string; type: string }

/** A capture with its results, live or from a file. */
interface Results {
  capture: Capture; report: Fields; events: StoredEvent[];
  /** More events are on their way, or are beyond what the page holds. */
  rest?: 'loading' | 'left_out';
}

interface MenuItem { label: string; code?: boolean; href?: string; run?: () => unknown }
