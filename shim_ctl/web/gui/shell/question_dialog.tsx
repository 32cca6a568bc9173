import type { Question } from "../model/prompts";
import { Button } from "../parts/button";
import { Dialog } from "../parts/dialog";

type Props = Question & { answer: (answer: string | null) => void };

export const QuestionDialog = ({ title, text, answers, canCancel, answer }: Props) => (
  <Dialog title={title} onCancel={() => answer(null)}>
    <p id="dialog-text">{text}</p>
    <div class="answers">
      {answers.map((label, index) => (
        <Button
          key={label}
          look={index === 0 ? "primary" : undefined}
          onClick={() => answer(label)}
        >
          {label}
        </Button>
      ))}
      {canCancel && <Button onClick={() => answer(null)}>Cancel</Button>}
    </div>
  </Dialog>
);
