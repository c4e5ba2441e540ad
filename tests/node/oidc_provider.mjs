// oidc_provider.mjs PORT RETURN_URL runs a real OpenID provider on loopback, with a new signing key.
// It signs in anyone at once, as the name in its cookie `who`, or else as "ada".
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import Provider from 'oidc-provider';

const [port, returnUrl] = process.argv.slice(2);
const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: 'app', client_secret: 'a secret: with & signs', redirect_uris: [returnUrl] }],
  jwks: { keys: [key] },
  cookies: { keys: [randomUUID()] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } },
  claims: { email: ['email', 'email_verified'] },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true }),
  }),
});

provider.use(async (ctx, next) => {
  if (!ctx.path.startsWith('/interaction/')) return next();
  const accountId = ctx.cookies.get('who', { signed: false }) ?? 'ada';
  const grant = new provider.Grant({ accountId, clientId: 'app' });
  grant.addOIDCScope('openid email');
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  ctx.redirect(await provider.interactionResult(ctx.req, ctx.res, result));
});

provider.listen(port, '127.0.0.1', () => console.log('Ready'));
