// See Till.cs.
module Till

open System
open System.Runtime.CompilerServices
open System.Threading
open System.Threading.Tasks

[<MethodImpl(MethodImplOptions.NoInlining)>]
let Parse (id: int) =
    Thread.Sleep 5 // @Parse
    id

let Price (id: int) = task {
    do! Task.Delay 30 // @Price
    if Parse id < 0 then
        raise (InvalidOperationException "no price") // @throw
    return id * 2 }

let Total (id: int) = task {
    let! first = Price id // @Total
    let! second = Price (id + 1)
    return Parse (first + second) }

let Echo (value: 'T) = task {
    do! Task.Yield() // @Echo
    return value }

let Held (id: int) = task {
    use stream = new IO.MemoryStream()
    return! Price id }

let Guarded (id: int) = task {
    try
        return! Held id // @Guarded
    with :? InvalidOperationException -> // @inner
        return 0 }

let Count (limit: int) = seq {
    for i in 0 .. limit - 1 do // @Count
        yield Parse i }

[<MethodImpl(MethodImplOptions.NoInlining)>]
let Sum (limit: int) =
    let mutable sum = 0 // @Sum
    for number in Count limit do
        sum <- sum + number
    sum

[<MethodImpl(MethodImplOptions.NoInlining)>]
let Wait (id: int) =
    try
        (Held id).GetAwaiter().GetResult() // @Wait
    with _ -> 0 // @outer

let Background (id: int) = backgroundTask {
    do! Task.Delay 30 // @Background
    return Parse id }

// It may throw, or return another task, before its own begins.
let Cached (id: int) =
    if id < 0 then raise (ArgumentException "no id") // @Cached
    elif id = 0 then Task.FromResult 100
    else task {
        do! Task.Delay 30
        return Parse id }

// It calls code that could call it again, and has a task in each branch.
let Chosen (id: int) (choose: Func<int, int>) =
    match choose.Invoke id with // @Chosen
    | 0 -> task {
        do! Task.Delay 30
        return Parse 10 }
    | 1 -> backgroundTask {
        do! Task.Delay 30
        return Parse 20 + Parse 0 }
    | _ -> task {
        do! Task.Delay 30
        return Parse 30 + Parse 0 + Parse 0 }

// Its inner calls begin and end their tasks before it starts its own.
let rec Nested (depth: int) : Task<int> =
    let inner = if depth = 0 then Task.FromResult 0 else Nested (depth - 1) // @Nested
    task {
        let! below = inner
        return below + 10 }

let Wrapped (id: int) =
  ValueTask<int>(task {
    do! Task.Delay 30 // @Wrapped
    return Parse id })

// The inner function keeps the compiler from making a state machine.
let Dynamic (id: int) = task {
    let rec twice n = if n = 0 then 0 else 2 + twice (n - 1)
    do! Task.Delay 30 // @Dynamic
    return Parse (twice id) }

[<MethodImpl(MethodImplOptions.NoInlining)>]
let Later (id: int) = async { // @Later
    do! Async.Sleep 30
    if id < 0 then raise (InvalidOperationException "not later")
    return id * 2 }

[<MethodImpl(MethodImplOptions.NoInlining)>]
let Started (id: int) = Later id |> Async.StartAsTask // @Started

[<MethodImpl(MethodImplOptions.NoInlining)>]
let Run (id: int) =
    try Later id |> Async.RunSynchronously with :? InvalidOperationException -> 0 // @Run

[<MethodImpl(MethodImplOptions.NoInlining)>]
let Range (limit: int) = seq { 1 .. limit } // @Range

[<MethodImpl(MethodImplOptions.NoInlining)>]
let Blocking (id: int) =
    let work = task { return! Price id } // @Blocking
    work.Result + 1

[<MethodImpl(MethodImplOptions.NoInlining)>]
let rec IsEven (n: int) = if n = 0 then true else IsOdd (n - 1)
and [<MethodImpl(MethodImplOptions.NoInlining)>] IsOdd (n: int) : bool = if n = 0 then false else IsEven (n - 1)

let Parity (n: int) = if IsOdd n then "odd" else "even"

let Apply (next: int -> int) (n: int) = next n

let ``adds one, at last`` (n: int) = n + 1

type Program =
    static member Wait(id: int) = Wait id
    static member Total(id: int) = (Total id).Result
    static member Guarded(id: int) = (Guarded id).Result
    static member Echo() = $"""{(Echo "text").Result} {(Echo 2.5).Result}"""
    static member Sum(limit: int) = Sum limit
    static member Cached(id: int) = try (Cached id).Result with :? ArgumentException -> -1
    static member Chosen(id: int) = (Chosen id (Func<int, int>(fun n -> n % 3))).Result
    static member Nested(depth: int) = (Nested depth).Result
    static member Dynamic(id: int) = (Dynamic id).Result
    static member Wrapped(id: int) = (Wrapped id).AsTask().Result
    static member Started(id: int) = (Started id).Result
    static member Run(id: int) = Run id
    static member Blocking(id: int) = Blocking id

    // The calls overlap, and a collection moves their state.
    static member EchoTogether(count: int) =
        let calls = [| for i in 1 .. count -> task { let! echoed = Echo i in return echoed - i } |]
        GC.Collect()
        Task.WhenAll(calls).Result |> Array.sum

    // Under a synchronization context the task is started on another thread.
    static member Background(id: int, underContext: bool) =
        SynchronizationContext.SetSynchronizationContext(if underContext then SynchronizationContext() else null)
        let work = Background id
        SynchronizationContext.SetSynchronizationContext null
        work.Result

[<EntryPoint>]
let main _ =
    Harness.Commands.Serve typeof<Program>
    0
