import { render } from 'preact';
import '../ui/base.css';
import { messageOf } from '../ui/format';
import { Problem } from '../ui/text';
import { App, applyTheme, Logo } from './app';
import './console.css';
import { Live, LiveContext } from './live';
import { Session } from './session';

const root = document.getElementById('app') ?? document.body;

function SignIn({ problem }: { problem?: string }) {
  return (
    <main class="sign-in panel stack">
      <h1 class="row">
        <Logo /> signalbox
      </h1>
      <Problem text={problem} />
      <p>To sign in, run this in a terminal:</p>
      <pre class="well">signalbox open</pre>
      <p class="muted">It opens the console by a link that works once. With --print it only prints the link.</p>
    </main>
  );
}

function start(session?: Session) {
  if (!session) return render(<SignIn />, root);
  const live = new Live(session);
  session.onEnd = () => {
    live.close();
    document.title = 'signalbox';
    render(<SignIn />, root);
  };
  render(
    <LiveContext.Provider value={live}>
      <App />
    </LiveContext.Provider>,
    root,
  );
}

// A link pasted into an open tab changes only the fragment.
addEventListener('hashchange', () => location.hash.startsWith('#code=') && location.reload());
// A page that the Back button revives has handed its session over.
addEventListener('pageshow', ({ persisted }) => persisted && location.reload());
applyTheme();
Session.open().then(start, (error) => render(<SignIn problem={`Not signed in: ${messageOf(error)}`} />, root));
