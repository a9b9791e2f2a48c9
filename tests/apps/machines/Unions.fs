module Unions

open System.Runtime.CompilerServices

type State = Packed | Shipped | Lost
type Shape = Point | Circle of radius: int
[<Struct>]
type Reply = Yes of count: int | No of reason: string | Maybe

type Probe =
    [<MethodImpl(MethodImplOptions.NoInlining)>]
    static member Show(label: string, shown: obj) = label.Length

    [<MethodImpl(MethodImplOptions.NoInlining)>]
    static member ``Weigh all``(state: State, tags: int list, limit: int option) = tags.Length

type Program =
    static member ShowUnions() =
        [ "state", box Lost
          "shapes", box [ Point; Circle 2 ]
          "replies", box [ No "heavy"; Maybe ]
          "result", box (Error "too heavy": Result<int, string>)
          "options", box ([ Some 1; None ], [ ValueSome 2; ValueNone ])
          "list", box [ 1..10 ]
          "map", box (Map [ "nut", 1; "bolt", 2; "axe", 3; "cog", 4 ])
          "empty", box (Map.empty<string, int>, List.empty<int>)
          "set", box (Set [ 3; 1; 2 ]) ]
        |> List.sumBy Probe.Show
        |> (+) (Probe.``Weigh all``(Lost, [ 1; 2 ], Some 3))

[<EntryPoint>]
let main _ =
    Harness.Commands.Serve typeof<Program>
    0
