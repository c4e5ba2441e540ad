// spend.mjs REDIS_URL spends a point of the sample's limit "ping", as a Node service would.
import Redis from 'ioredis';
import flexible from 'rate-limiter-flexible';

const storeClient = new Redis(process.argv[2]);
const limiter = new flexible.RateLimiterRedis({ storeClient, keyPrefix: 'rl:ping', points: 4, duration: 60 });
console.log(await limiter.consume('127.0.0.1').then(
  (result) => `${result.remainingPoints} left`,
  (refusal) => (refusal instanceof Error ? refusal : 'refused'),
));
storeClient.disconnect();
