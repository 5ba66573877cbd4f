import { call } from '../api.js';
import { h } from '../dom.js';
import { capital, inline } from '../format.js';
import { field, form } from '../forms.js';
import { copyable, note } from '../parts.js';

export const signIn = (reason, enter) => h('main.sign-in', h('.panel.stack',
  h('img', { src: '/ui/cairn.svg', alt: '' }),
  h('h1', 'Sign in to Cairn'),
  reason && h('p.problem', { role: 'alert' }, inline(capital(reason))),
  note('Open the link that this command prints, or paste your token.'),
  copyable('cairn dashboard'),
  form(
    field('Token', h('input.mono', { name: 'token', type: 'password', required: true, autocomplete: 'current-password', placeholder: 'cairn_…' })),
    h('button.primary', 'Sign in'),
    async (values) => enter((await call('POST', '/v1/sign-in', values)).token))));
