using System.Text;
using Grpc.Core;

namespace Bakery;

public sealed class OvenService : Oven.OvenBase
{
    public override async Task<string> Bake(string loaf, ServerCallContext context) => loaf switch
    {
        "burnt" => throw new InvalidOperationException("the loaf is burnt"),
        _ => $"baked {await Outside.AskAsync("SELECT $1 AS loaf", loaf)}",
    };

    public override async Task Watch(string loaf, IServerStreamWriter<string> replies, ServerCallContext context)
    {
        await replies.WriteAsync($"{loaf} rises");
        await replies.WriteAsync($"{loaf} browns");
    }
}

/// <summary>What protoc makes of a service, with text in place of Protobuf's messages.</summary>
public static class Oven
{
    static readonly Marshaller<string> Text = Marshallers.Create(Encoding.UTF8.GetBytes, Encoding.UTF8.GetString);

    [BindServiceMethod(typeof(Oven), nameof(BindService))]
    public abstract class OvenBase
    {
        public virtual Task<string> Bake(string loaf, ServerCallContext context) =>
            throw new RpcException(new Status(StatusCode.Unimplemented, ""));

        public virtual Task Watch(string loaf, IServerStreamWriter<string> replies, ServerCallContext context) =>
            throw new RpcException(new Status(StatusCode.Unimplemented, ""));
    }

    public static void BindService(ServiceBinderBase binder, OvenBase? service)
    {
        binder.AddMethod(new Method<string, string>(MethodType.Unary, "bakery.Oven", "Bake", Text, Text),
            service is null ? null : new UnaryServerMethod<string, string>(service.Bake));
        binder.AddMethod(new Method<string, string>(MethodType.ServerStreaming, "bakery.Oven", "Watch", Text, Text),
            service is null ? null : new ServerStreamingServerMethod<string, string>(service.Watch));
    }
}
