// Gives each /NAME/ a Node-RED of its own, started on first use: a deploy replaces all flows, so jobs cannot share one.
const { fork } = require("node:child_process");
const http = require("node:http");
const net = require("node:net");

const IDLE_MS = 15 * 60 * 1000;

async function runEditor(name) {
  const RED = require("node-red");
  const app = require("express")();
  const server = http.createServer(app);
  const user = { username: "office", permissions: "*" };
  RED.init(server, {
    userDir: `${process.cwd()}/${name}`,
    flowFile: "flows.json",
    httpAdminRoot: `/${name}/`,
    httpNodeRoot: false,
    credentialSecret: false,
    adminAuth: { type: "credentials", users: [], tokens: async (token) => (token === process.env.TOKEN ? user : null) },
    telemetry: { enabled: false, updateNotification: false },
    externalModules: { palette: { allowInstall: false }, modules: { allowInstall: false } },
    editorTheme: { tours: false, palette: { catalogues: [] } },
  });
  app.use(`/${name}/`, RED.httpAdmin);
  RED.events.once("flows:started", () => server.listen(0, "127.0.0.1", () => process.send(server.address().port)));
  await RED.start();
  let used = Date.now();
  server.on("request", () => (used = Date.now()));
  setInterval(() => server.getConnections((_, open) => open || Date.now() - used < IDLE_MS || process.exit()), 60000);
}

function runGateway() {
  const ports = new Map();
  const portOf = async (url) => {
    const name = url.match(/^\/([a-z]+-\d+-[0-9a-f]{4})\//)[1];
    const start = (resolve, reject) =>
      fork(__filename, [name])
        .once("message", resolve)
        .once("exit", () => reject(ports.delete(name)));
    if (!ports.has(name)) ports.set(name, new Promise(start));
    return ports.get(name);
  };
  const server = http.createServer((request, response) => {
    const forward = (port) => {
      const { url: path, method, headers } = request;
      const onward = http.request({ host: "127.0.0.1", port, path, method, headers, agent: false }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      );
      request.pipe(onward.on("error", () => response.destroy()));
    };
    portOf(request.url).then(forward, () => response.writeHead(404).end());
  });
  server.on("upgrade", (request, socket) => {
    const forward = (port) => {
      const onward = net.connect(port, "127.0.0.1").on("error", () => socket.destroy());
      const headers = Object.entries(request.headers).map(([key, value]) => `${key}: ${value}\r\n`);
      onward.write(`GET ${request.url} HTTP/1.1\r\n${headers.join("")}\r\n`);
      socket.on("error", () => onward.destroy());
      socket.pipe(onward).pipe(socket);
    };
    portOf(request.url).then(forward, () => socket.destroy());
  });
  server.listen(process.env.PORT, "127.0.0.1");
}

if (process.send) runEditor(process.argv[2]);
else runGateway();
