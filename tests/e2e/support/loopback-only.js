// For `node --import`: keeps a third party's server, which would listen everywhere, on loopback.
import net from 'node:net';

const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (port, ready) {
  return listen.call(this, Number(port), '127.0.0.1', ready);
};
