import { render } from "preact";
import "./styles/base.css";

render(<h1>Shim configuration</h1>, document.body);
