' See Till.cs.
Imports System
Imports System.Collections.Generic
Imports System.Runtime.CompilerServices
Imports System.Threading
Imports System.Threading.Tasks

Public Module Till
    <MethodImpl(MethodImplOptions.NoInlining)>
    Function Parse(id As Integer) As Integer
        Thread.Sleep(5) ' @Parse
        Return id
    End Function

    Async Function Price(id As Integer) As Task(Of Integer)
        Await Task.Delay(30) ' @Price
        If Parse(id) < 0 Then
            Throw New InvalidOperationException("no price") ' @throw
        End If
        Return id * 2
    End Function

    Async Function Total(id As Integer) As Task(Of Integer)
        Dim first = Await Price(id) ' @Total
        Dim second = Await Price(id + 1)
        Return Parse(first + second)
    End Function

    Async Function Echo(Of T)(value As T) As Task(Of T)
        Await Task.Yield() ' @Echo
        Return value
    End Function

    Async Function Held(id As Integer) As Task(Of Integer)
        Using stream As New IO.MemoryStream()
            Return Await Price(id)
        End Using
    End Function

    Async Function Guarded(id As Integer) As Task(Of Integer)
        Try
            Return Await Held(id) ' @Guarded
        Catch e As InvalidOperationException : Return 0 ' @inner
        End Try
    End Function

    Iterator Function Count(limit As Integer) As IEnumerable(Of Integer)
        For i = 0 To limit - 1 ' @Count
            Yield Parse(i)
        Next
    End Function

    <MethodImpl(MethodImplOptions.NoInlining)>
    Function Sum(limit As Integer) As Integer
        Sum = 0 ' @Sum
        For Each number In Count(limit)
            Sum += number
        Next
    End Function

    Function Wait(id As Integer) As Integer
        Try
            Return Held(id).GetAwaiter().GetResult() ' @Wait
        Catch e As InvalidOperationException : Return 0 ' @outer
        End Try
    End Function
End Module

Public Class Program
    Shared Function Wait(id As Integer) As Integer
        Return Till.Wait(id)
    End Function

    Shared Function Total(id As Integer) As Integer
        Return Till.Total(id).Result
    End Function

    Shared Function Guarded(id As Integer) As Integer
        Return Till.Guarded(id).Result
    End Function

    Shared Function Echo() As String
        Return $"{Till.Echo("text").Result} {Till.Echo(2.5).Result}"
    End Function

    Shared Function Sum(limit As Integer) As Integer
        Return Till.Sum(limit)
    End Function

    Shared Sub Main()
        Harness.Commands.Serve(GetType(Program))
    End Sub
End Class
